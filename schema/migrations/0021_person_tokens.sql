-- The tokens that each person's questions have used today, for the daily cap. Earlier days are deleted.

CREATE TABLE person_tokens (
    day date NOT NULL,
    person text NOT NULL,
    tokens bigint NOT NULL,
    PRIMARY KEY (day, person)
);
