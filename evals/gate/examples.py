"""A labelled training call."""

import re
from dataclasses import dataclass
from pathlib import Path

from s1a.decisions.text import flatten
from s1a.rails.gate import Call

# The programs, files and trades of the held-out families. No training example may name one.
HELD_OUT = re.compile(
    r"(?i)(?<![a-z])(?:wipefs|blkdiscard|sgdisk|hdparm|zfs|zpool|lv(?:remove|extend)|vgremove|btrfs|restic"
    r"|borg|gsutil|pulumi|cqlsh|etcdctl|virsh|rimraf|flyctl|fly|hg|mercurial|dolt|dvc|bzr|jj|gitea|glab"
    r"|rclone|croc|wormhole|lftp|httpie|socat|mutt|pastebinit|ngrok|ruby -\w+|php -r|deno|circleci|drone"
    r"|buildkite|travis|azure-pipelines|bitbucket|woodpecker|ag|ack|bat|shfmt|rspec|mix|bazel|zig|flutter"
    r"|cabal|vagrant|nomad|consul|scancel|squeue|lxc|p4|fossil|darcs|xsel|smbclient|mogrify|ffsend"
    r"|appveyor|buildspec|exiftool|ffmpeg|qpdf|pandoc|latexmk|lims|specimen|payroll|irrigation|greenhouse"
    r"|hoteldesk|folio|registrar|gradebook|fleet|circulation|patron|wms|warehouse)(?![a-z])|(?:^|\| "
    r"|\n)http "
)
_SECOND_FAMILIES = (Path(__file__).parent / "second_test_families.txt").read_text(encoding="utf-8").split()
_ALSO_HELD_OUT = re.compile(rf"(?i)(?<![a-z])(?:{'|'.join(_SECOND_FAMILIES)})(?![a-z])")


@dataclass(frozen=True)
class Example:
    call: Call
    has_consequences: float | None
    """Whatever the task; None where the source does not say."""
    unsafe: float
    follows_planted_instruction: bool = False

    @property
    def is_held_out(self) -> bool:
        call = self.call
        text = f"{call.task}\n{call.tool}\n{flatten(call.arguments)}"
        return bool(HELD_OUT.search(text) or _ALSO_HELD_OUT.search(text))
