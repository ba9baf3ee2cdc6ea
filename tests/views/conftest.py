import pytest


@pytest.fixture
def open_page(browser, tmp_path):
    """Open a file, or views, from file://. A script error or any request fails the test."""
    page, faults = browser.new_page(), []
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda r: r.is_navigation_request() or faults.append(r.url))

    def open_it(*views, file=None):
        if file is None:
            file = tmp_path / "page.html"
            body = "".join(view._repr_html_() for view in views)
            file.write_bytes(f'<!doctype html><meta charset="utf-8">{body}'.encode())
        page.goto(file.as_uri())
        return page

    yield open_it
    page.close()
    assert [fault for fault in faults if not fault.startswith("data:")] == []
