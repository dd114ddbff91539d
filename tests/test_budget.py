"""The default memory cap."""

from bnet.budget import cgroup_limits


def test_the_default_cap_sees_a_containers_limit(tmp_path):
    for path, text in [
        ("a/b/memory.max", "max"),
        ("a/memory.max", "5000"),
        ("memory/memory.limit_in_bytes", "700"),
    ]:
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_text(text + "\n")
    assert list(cgroup_limits("0::/a/b\n", tmp_path)) == [5000]
    assert list(cgroup_limits("3:cpu:/x\n4:memory:/docker/x\n", tmp_path)) == [700]
