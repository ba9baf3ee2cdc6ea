"""The little that the tests ask of Firefox: open a file, type, click and read."""

import socket

_FIND = """
const [kind, selector] = arguments;
const root = kind ? document.querySelector(`.swl-${kind}`).shadowRoot : document;
return root?.querySelector(selector);
"""


class Firefox:
    """`kind` names the first view of that kind, or is None for the page itself."""

    def __init__(self, program, folder):
        from marionette_driver import Wait
        from marionette_driver.marionette import Marionette

        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        self.driver = Marionette(
            bin=program,
            headless=True,
            port=port,
            workspace=str(folder),
            gecko_log=str(folder / "log"),
        )
        self.driver.start_session()
        self.wait = Wait(self.driver, timeout=30)

    def close(self):
        self.driver.quit(in_app=True)
        self.driver.cleanup()

    def open(self, file):
        self.driver.navigate(file.as_uri())

    def find(self, kind, selector):
        def look(driver):
            return driver.execute_script(_FIND, [kind, selector], sandbox=None)

        return self.wait.until(look, message=f"no {selector} in {kind}")

    def type(self, kind, text):
        box = self.find(kind, "textarea")
        box.clear()
        box.send_keys(text)

    def wait_for(self, kind, selector, text):
        def holds(driver):
            script = f"return (() => {{{_FIND}}})()?.textContent ?? ''"
            return text in driver.execute_script(script, [kind, selector], sandbox=None)

        self.wait.until(holds, message=f"no {text!r} in the {selector} of {kind}")
