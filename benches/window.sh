#!/usr/bin/env bash
# How well the window keeps time, working alone and while it trains. Needs xvfb, xdotool and jq.
# Mesa draws a few frames a second on the CPU. With LP_NO_RAST it skips the pixels, as if a GPU drew them.
set -euo pipefail
[ -n "${INSIDE_XVFB:-}" ] || INSIDE_XVFB=1 exec xvfb-run --auto-servernum --server-args "-screen 0 1280x720x24" "$0" "$@"
tutelage=$(realpath "$(dirname "$0")/../target/release/tutelage")
cd "$(mktemp -d)"
trap 'rm -rf "$PWD"' EXIT
export XDG_CONFIG_HOME=$PWD XDG_RUNTIME_DIR=$PWD
# Nobody is there to answer a call.
mkdir tutelage && echo "calls_for_help = false" >tutelage/window.toml

for pixels in skipped drawn; do
    for work in alone training; do
        if [ $pixels = skipped ]; then export LP_NO_RAST=1; else unset LP_NO_RAST; fi
        "$tutelage" window "${1:-nut-assembly}" --set updates=1000000 --json >result.json &
        xdotool search --sync --onlyvisible --name "has control" windowfocus
        # A saved takeover starts the training.
        [ $work = alone ] || xdotool keydown e sleep 1 keyup e key Return
        xdotool sleep 20 key ctrl+q
        wait
        jq --compact-output --arg case "pixels $pixels, $work" '{$case, frames_a_second: (.frames / .clock_seconds),
            clock_seconds, robot_seconds, frame_work_median_ms, frame_work_p99_ms}' result.json
    done
done
