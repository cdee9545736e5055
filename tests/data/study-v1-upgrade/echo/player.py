def play(program):
    assert program.run("41").strip() == "41"
