from dashboard import exam_list


def test_a_choice_from_a_list_that_was_replaced_moves_nowhere(monkeypatch):
    visited = []
    monkeypatch.setattr(exam_list, "go_to", visited.append)
    for option in (2, "1/1  an exam of the list before.xml"):
        exam_list.choose(option)
    assert visited == [2]
