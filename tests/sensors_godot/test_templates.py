from scripts.write_godot_sensors import render


def test_the_2d_and_3d_sensors_are_what_their_templates_give():
    scripts = render()
    assert len(scripts) == 4
    for path, text in scripts.items():
        assert path.read_text("utf-8") == text, "Edit the template; run write_godot_sensors.py."
