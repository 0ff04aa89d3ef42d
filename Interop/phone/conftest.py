import subprocess

import pytest
from support.server import wait_until


@pytest.fixture
def scan(browser, tmp_path):
    """Reads the page's QR code from a screenshot, as a camera would."""

    def read():
        path = tmp_path / "screen.png"
        browser.driver.execute_script('document.getElementById("qr").scrollIntoView({block: "center"})')
        path.write_bytes(browser.driver.get_screenshot_as_png())
        command = ["zbarimg", "--quiet", "--raw", "--nodbus", path]
        return subprocess.run(command, capture_output=True, text=True).stdout.strip()

    return lambda: wait_until(read, "a QR code")
