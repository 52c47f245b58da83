-- What lint's last pass found, and the disputes that answers have announced.

-- A finding is shown only while all the units that it was made from are current and can be read.
CREATE TABLE lint_findings (
    team_id bigint NOT NULL REFERENCES teams,
    position integer NOT NULL,
    units bigint[] NOT NULL,
    record jsonb NOT NULL,
    PRIMARY KEY (team_id, position)
);
ALTER TABLE lint_passes ADD kept boolean NOT NULL DEFAULT false;  -- whether its findings were stored

-- The compiler now makes these links itself.
DROP TABLE added_links;

-- One row for each side that is a claim. The other side's quote need not be one.
CREATE TABLE announced_disputes (
    unit_id bigint NOT NULL REFERENCES units ON DELETE CASCADE,
    claim text NOT NULL,
    rival_unit bigint NOT NULL REFERENCES units ON DELETE CASCADE,
    rival_claim text NOT NULL,  -- or empty
    rival jsonb NOT NULL,
    PRIMARY KEY (unit_id, claim, rival_unit, rival_claim)
);
CREATE INDEX ON announced_disputes (rival_unit);
