"""Finding what is wrong with a wiki, and fixing what can be fixed safely."""
