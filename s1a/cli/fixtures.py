"""`s1a fixtures`."""

import threading

from s1a.cli.terminal import show, tell


def fixtures() -> None:
    """Serve the bundled wiki, the planted pages and the hard pages on loopback, until Ctrl-C.

    \b
    Example:
      s1a fixtures
    """
    from s1a.envs.hard_pages import serve_hard_pages
    from s1a.envs.planted.site import serve_planted
    from s1a.envs.wikigame.local_site import bundled_wiki
    from s1a.loopback import serve

    wiki, _ = bundled_wiki()
    with serve(wiki.respond) as wiki.origin, serve_planted() as planted, serve_hard_pages() as hard:
        show(f"{'wiki':<24}{wiki.origin}/")
        for page in planted.pages.values():
            twins = (planted.url_of(page, planted=which) for which in (True, False))
            show(f"{page.name:<24}{'  '.join(twins)}")
        show(f"{'hard pages':<24}{hard.origin}/")
        tell("Each planted page is listed beside its clean twin. Ctrl-C stops the servers.")
        threading.Event().wait()
