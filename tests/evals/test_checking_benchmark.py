from pairwatch.evals.benchmark import checking


def test_a_class_in_mixed_layouts_gets_the_marks_of_its_clean_files(tmp_path):
    checking.write_class(tmp_path, 12)
    task = tmp_path / "task"
    marks = checking._check(tmp_path / "download.zip", task, "", False, tmp_path)
    assert marks == checking._loop(tmp_path / "clean", task, "", False)
    assert len(marks) == 12 and len(set(marks.values())) > 1
