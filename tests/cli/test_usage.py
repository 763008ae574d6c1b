def test_version(fawheel):
    version = fawheel("--version", "--json", code=0).json()["version"]
    assert fawheel("--version", code=0).stdout == f"fawheel {version}\n"
