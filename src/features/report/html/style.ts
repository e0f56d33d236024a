/** A standing sets --tone, and whatever is inside it takes its colour from that. */
export const STYLE = `
:root { color-scheme: light dark; --page: #f6f7f9; --card: #fff; --inset: #f3f5f8; --line: #dfe3e9; --ink: #1a2029;
  --quiet: #5d6877; --green: #17753c; --amber: #8f5b00; --red: #c22a31; --blue: #2461d1;
  --prepare: #b8c1cd; --execute: #4a7fe8; --check: #2bb3a3; --review: #a071e0; --wait: #f0c061;
  --mono: ui-monospace, SFMono-Regular, Menlo, "Liberation Mono", monospace }
@media (prefers-color-scheme: dark) { :root { --page: #0f1319; --card: #171c24; --inset: #202733; --line: #2b3441;
  --ink: #e4e9f0; --quiet: #97a3b3; --green: #56cf85; --amber: #e8b44f; --red: #ff8585; --blue: #7aa9ff;
  --prepare: #515d6e; --wait: #b08530 } }
.approved, .done { --tone: var(--green) } .waiting { --tone: var(--amber) } .blocked, .stopped { --tone: var(--red) }
.working { --tone: var(--blue) } .skipped, .pending, .cancelled { --tone: var(--quiet) }
.prepare { --hue: var(--prepare) } .execute { --hue: var(--execute) } .check { --hue: var(--check) }
.review { --hue: var(--review) } .wait { --hue: var(--wait) }

* { box-sizing: border-box }
body { margin: 0; background: var(--page); color: var(--ink); overflow-wrap: anywhere;
  font: 14px/1.5 system-ui, -apple-system, "Segoe UI", "Liberation Sans", sans-serif }
main { max-width: 1100px; margin: 0 auto; padding: 32px 24px 48px }
h1 { margin: 2px 0; font-size: 28px; line-height: 1.25; letter-spacing: -.02em }
h2 { margin: 26px 0 8px; color: var(--quiet); font-size: 12px; letter-spacing: .07em; text-transform: uppercase }
h3 { margin: 16px 0 6px; font-size: 14px }
p, ul { margin: 0; padding: 0 } ul { list-style: none } a { color: inherit; text-decoration: none }
a:hover { text-decoration: underline } footer { margin-top: 28px } summary { cursor: pointer }
code, pre { font: 12.5px/1.55 var(--mono) }
pre { margin: 6px 0; padding: 8px 12px; max-height: 220px; overflow: auto; border-radius: 6px; background: var(--inset) }
.quiet, .legend, dt, th, .when { color: var(--quiet) } .text { white-space: pre-wrap } .lead { font-size: 16px }
.card { border: 1px solid var(--line); border-radius: 10px; background: var(--card) }
.name { overflow: hidden; text-overflow: ellipsis; white-space: nowrap } .name b { margin-right: 4px }
.command { padding: 2px 8px; border-radius: 5px; background: var(--inset); user-select: all }
.badge { padding: 2px 9px; border-radius: 99px; color: var(--tone); font-size: 12px; font-weight: 600;
  white-space: nowrap; background: color-mix(in srgb, var(--tone) 12%, var(--card)) }
summary .badge, .asks .badge { max-width: 100%; overflow: hidden; text-overflow: ellipsis }
.mark, .note b { color: var(--tone) }
.note { margin-top: 10px; padding: 6px 12px; border-radius: 6px; background: color-mix(in srgb, var(--tone) 10%, var(--card)) }

.tiles { display: flex; flex-wrap: wrap; gap: 10px; margin-top: 18px }
.tile { flex: 1 0 110px; max-width: 260px; padding: 10px 16px; color: var(--quiet) }
.tile b { display: block; color: var(--tone, var(--ink)); font-size: 24px; line-height: 1.25; white-space: nowrap }
.asks li { display: flex; flex-wrap: wrap; align-items: center; gap: 4px 10px; padding: 8px 16px }
.asks li + li, tbody tr { border-top: 1px solid var(--line) } .asks .command { margin-left: auto } .asks .why { order: 1; flex-basis: 100%; overflow-wrap: anywhere }

.graph { max-height: 1200px; padding: 18px; overflow: auto } .graph > svg { display: block; margin: auto }
.graph a:hover { text-decoration: none } .graph a:hover rect { stroke-width: 2 }
.node rect { fill: color-mix(in srgb, var(--tone) 9%, var(--card)); stroke: color-mix(in srgb, var(--tone) 60%, var(--card)) }
.node text { fill: var(--ink); font-size: 12.5px } .node .id { font-weight: 700 }
.node .state { fill: var(--tone); font-size: 12px; font-weight: 600 }
.node.skipped rect, .node.pending rect { stroke-dasharray: 4 3 }
.edge { fill: none; stroke: var(--quiet); stroke-width: 1.25 } .soft { stroke-dasharray: 4 4 } .tip { fill: var(--quiet) }

.rows { overflow-x: auto } table { width: 100%; min-width: 720px; border-collapse: collapse; table-layout: fixed }
th, td { padding: 6px 8px; text-align: left } th { font-size: 12px; font-weight: 500 }
th:first-child { width: 30% } th:nth-child(2) { width: 104px } th.figure { width: 64px } th:last-child { width: 100px }
tr > :first-child { padding-left: 16px } tr > :last-child { padding-right: 16px }
.figure { text-align: right; font-variant-numeric: tabular-nums } .axis { display: flex; justify-content: space-between }
.when { font-size: 12px } .bars { display: block; border-radius: 3px; background: var(--inset) } .bars rect { fill: var(--hue) }
.legend { display: flex; flex-wrap: wrap; justify-content: end; gap: 0 16px; margin-top: 6px; font-size: 12px }
.legend i { display: inline-block; width: 9px; height: 9px; margin-right: 5px; border-radius: 2px; background: var(--hue) }

.plan { margin-bottom: 8px }
.plan > summary { display: flex; flex-wrap: wrap; align-items: center; gap: 4px 12px; padding: 10px 16px }
.plan > summary::before { content: "›"; color: var(--quiet) } .plan[open] > summary::before { rotate: 90deg }
.plan > summary .name { flex: 1 1 200px; font-size: 15px } .plan[open] > summary { border-bottom: 1px solid var(--line) }
.body { padding: 14px 16px; scroll-margin-top: 64px } .body > p:first-child { margin-bottom: 8px }
dl { display: grid; grid-template-columns: 90px 1fr; gap: 3px 12px; align-items: baseline; margin: 0 } dd { margin: 0 }
.rounds { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(340px, 100%), 1fr)); gap: 0 28px }
.gate { margin: 2px 0 } .gate .mark { display: inline-block; width: 14px }
.finding { margin: 8px 0; padding-left: 12px; border-left: 3px solid var(--tone) } .finding .mark { margin-right: 4px; font-size: 12px }
.finding code, h3 .badge { margin: 0 4px }
.survived { background: var(--tone); color: var(--card) } .prose { padding-left: 18px; list-style: disc }
.diff { margin-top: 14px } .diff summary { font-weight: 700 }
.diff pre { display: grid; max-height: 640px; padding: 0; border: 1px solid var(--line); background: none }
.diff span { padding: 0 12px } .diff .file { padding: 5px 12px; background: var(--inset); font-weight: 700 }
.hunk { color: var(--quiet) } .added { background: color-mix(in srgb, var(--green) 14%, var(--card)) }
.removed { background: color-mix(in srgb, var(--red) 13%, var(--card)) }
`;
