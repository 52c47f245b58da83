"""Reviewing claims against their evidence, and deciding on corrections."""
