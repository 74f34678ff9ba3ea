"""Runs a script in a page in headless Chromium, at a chosen width."""

import html
import json
import re
import shutil
import subprocess

import pytest

requires_chromium = pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
OPTIONS = """--headless --no-sandbox --disable-gpu --disable-background-networking --dump-dom
    --allow-file-access-from-files --virtual-time-budget=20000""".split()
COLLECT = """<script>onload = async () => {
  const results = [];
  for (const frame of Array.from(frames)) results.push(await frame.runTest().catch(String));
  document.title = JSON.stringify(results);
}</script>"""


def evaluate_script(page, script, widths, fragment="", media="screen"):
    """Return the JSON result of the async function body `script` in `page`, for each of `widths`.

    The page is in frames, since a window cannot be as narrow as a phone. It opens at the URL
    `fragment`, with the styles of `media`.
    """
    test = f"<script>async function runTest() {{{script}}}</script></body>"
    source = page.read_text().replace(f"@media {media}", "@media all").replace("</body>", test)
    page.with_name("frame.html").write_text(source)
    frames = (f'<iframe width={n} height=700 src="frame.html{fragment}"></iframe>' for n in widths)
    (wrapper := page.with_name("frames.html")).write_text(
        f'<meta charset="utf-8">{COLLECT}{"".join(frames)}'
    )
    command = ["chromium", *OPTIONS, f"--user-data-dir={page.parent / 'profile'}"]
    dom = subprocess.run([*command, wrapper.as_uri()], capture_output=True, text=True, timeout=120)
    return json.loads(html.unescape(re.search("<title>(.*)</title>", dom.stdout)[1]))
