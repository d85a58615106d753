from itertools import pairwise

from eragraph.shared.versions import version_key


def test_versions_are_ordered_by_their_numbers_with_pre_releases_first():
    versions = ["", "0.9", "1.1.1", "1.1.1a", "1.9.2", "1.10.dev3", "1.10a1", "1.10-beta.2", "1.10-beta.11", "1.10rc1"]
    versions += ["1.10", "1.10.post1", "1.10.1", "2"]
    assert all(version_key(earlier) < version_key(later) for earlier, later in pairwise(versions))
    assert version_key("2.0") == version_key("2.0.0")
