import pytest

from lynx.cohort.audit import record


def test_a_cohort_audit_keeps_its_tables_and_the_numbers_behind_them(released):
    audit = record.load(released / "cohort-audit")
    (table,) = audit.tables
    assert audit.model_sha256.startswith("ac1a482094603aef") and len(table.rows) == 7
    pooled = table.rows[0][3]
    assert (pooled.hits, pooled.verdicts, pooled.low) == (3, 3, pytest.approx(0.2065, abs=1e-4))
