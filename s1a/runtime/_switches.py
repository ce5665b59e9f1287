"""The command line of a Chromium that the runtime launches."""

_QUIET = (
    "--disable-auto-reload",  # of a page that failed to load
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-domain-reliability",
    "--disable-quic",
    "--disable-sync",
)
# Chromium heeds only the last list of disabled features, so ours has to repeat Playwright's.
_OFF_FOR_PLAYWRIGHT = (
    "AimEnabled",
    "AvoidCorsURLLoaderRestartOnRedirect",
    "AvoidUnnecessaryBeforeUnloadCheckSync",
    "DestroyProfileOnBrowserClose",
    "HttpsFirstBalancedModeAutoEnable",
    "HttpsUpgrades",
    "LensOverlay",
    "MediaRouter",
    "NetworkTimeServiceQuerying",
    "OptimizationHints",
    "PaintHolding",
    "PreconnectToSearch",
    "SuppressFullscreenFromUnfocusedView",
    "TcpPortRandomizationWin",
    "ThirdPartyStoragePartitioning",
    "msEdgeUpdateLaunchServicesPreferredVersion",
    "msForceBrowserSignIn",
)
_OFF_FOR_SPEED = (
    "RenderDocument",  # builds a new frame and compositor for each page of a site
    "Translate",
    # The address bar's drop-downs are web pages, which load in a process of their own at the start.
    "WebUIOmniboxAimPopup",
    "WebUIOmniboxPopup",
)
# A window without its toolbar fills this screen, which has to be as large as Playwright's viewport.
_SCREEN = "--screen-info={1280x720}"


def switches(*, headed: bool) -> list[str]:
    features = f"--disable-features={','.join(_OFF_FOR_PLAYWRIGHT + _OFF_FOR_SPEED)}"
    return [*_QUIET, features, *([] if headed else [_SCREEN])]
