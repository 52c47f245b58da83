"""Erasing items everywhere, on request and by age, unless a legal hold covers them."""
