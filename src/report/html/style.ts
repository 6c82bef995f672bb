export const style = `
:root {
  color-scheme: light dark;
  --page: #f6f7f9; --surface: #fff; --inset: #f2f4f7; --line: #dde1e7; --text: #1b2029; --muted: #58616f;
  --good: #126b37; --warning: #855600; --bad: #b81f2d; --focus: #2160d6;
  --mono: ui-monospace, "SF Mono", Menlo, Consolas, "DejaVu Sans Mono", monospace;
}
@media (prefers-color-scheme: dark) {
  :root {
    --page: #0f1217; --surface: #171b22; --inset: #1f242d; --line: #2d343f; --text: #e4e8ee; --muted: #9da7b5;
    --good: #62d08c; --warning: #e8b64c; --bad: #ff8a8a; --focus: #79aaff;
  }
}
.good { --tone: var(--good); }
.warning { --tone: var(--warning); }
.bad { --tone: var(--bad); }
.quiet { --tone: var(--muted); }

* { box-sizing: border-box; }
[hidden] { display: none !important; }
:focus-visible { outline: 2px solid var(--focus); outline-offset: 2px; }
html { scroll-padding-top: 4rem; }
body {
  max-width: 76rem; margin: 0 auto; padding: 2rem 1.25rem 4rem; background: var(--page); color: var(--text);
  font: 15px/1.5 Inter, system-ui, sans-serif; overflow-wrap: anywhere;
}
header { display: flex; flex-wrap: wrap; gap: 0 1rem; align-items: baseline; justify-content: space-between; }
h1 { display: flex; gap: .75rem; align-items: center; margin: 0; font-size: 1.5rem; letter-spacing: -.02em; }
h1 .pill { font-size: .9rem; letter-spacing: 0; }
h2 { margin: 1.75rem 0 .6rem; color: var(--muted); font-size: .78rem; letter-spacing: .07em; text-transform: uppercase; }
h3 { margin: 0; font-size: 1rem; font-weight: 600; }
p { margin: .5rem 0; }
summary { cursor: pointer; }
summary::marker { color: var(--muted); }
pre { margin: 0; padding: .4rem .6rem; border-radius: 6px; background: var(--inset); font: .8rem/1.5 var(--mono); }
pre, .verbatim { white-space: pre-wrap; }
dl { display: grid; grid-template-columns: fit-content(30%) minmax(0, 1fr); gap: .35rem 1rem; margin: .6rem 0; align-items: baseline; }
dt, .muted { color: var(--muted); font-size: .85rem; font-weight: 400; }
dd { margin: 0; }

.pill, .code, .stages li {
  display: inline-block; padding: .1rem .55rem; border-radius: 6px; font-size: .82rem; font-weight: 500;
  color: var(--tone); background: color-mix(in srgb, var(--tone) 11%, transparent); overflow-wrap: break-word;
}
.code { font-family: var(--mono); font-size: .8rem; }
.mark, .headline { color: var(--tone); }
.headline { font-size: 1.25rem; letter-spacing: -.01em; }
.names, .stages { display: flex; flex-wrap: wrap; gap: .3rem; margin: .5rem 0; padding: 0; list-style: none; }
dd .names { margin: 0; }
.names li { padding: .05rem .45rem; border-radius: 5px; background: var(--inset); font: .8rem/1.6 var(--mono); }
.stages li { font-size: .76rem; }
.fix { padding: .45rem .7rem; border-radius: 6px; background: var(--inset); font-size: .9rem; white-space: pre-wrap; }

.card, .run, .frame { border: 1px solid var(--line); border-radius: 10px; background: var(--surface); }
.card { margin: .6rem 0; padding: .9rem 1.1rem; box-shadow: inset 4px 0 var(--tone); }
.card > :first-child { margin-top: 0; }
.card > :last-child { margin-bottom: 0; }
.card h3 .muted, .card h3 .code { margin-left: .35rem; }
.runs { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(13rem, 100%), 1fr)); gap: .6rem; margin-top: .6rem; }
.run { padding: .4rem 1.1rem; font-weight: 500; }
.bar { display: flex; gap: 2px; height: 6px; overflow: hidden; border-radius: 3px; background: var(--inset); }
.bar span { min-width: 4px; background: var(--tone); }

.filter {
  position: sticky; top: 0; z-index: 1; display: flex; flex-wrap: wrap; gap: .5rem 1rem; align-items: center;
  margin: 1.5rem 0 -1.25rem; padding: .6rem 0; background: var(--page); font-size: .9rem;
}
#query {
  flex: 0 1 24rem; padding: .45rem .7rem; border: 1px solid var(--line); border-radius: 8px;
  background: var(--surface); color: inherit; font: inherit;
}
#query::placeholder { color: var(--muted); }
#shown { margin-left: auto; }

.frame { overflow-x: auto; }
table { width: 100%; border-collapse: collapse; }
th, td { padding: .35rem 1rem; text-align: left; vertical-align: baseline; }
thead th { padding-block: .6rem; font-size: .85rem; font-weight: 600; overflow-wrap: normal; }
thead th:first-child { width: 30%; min-width: 12rem; }
.plugin, .tool { border-top: 1px solid var(--line); }
.plugin { background: var(--inset); font-size: .9rem; }
.plugin th { font-weight: 600; }
.log:not([open]) { display: inline-block; margin-left: .75rem; }
.log { color: var(--muted); font-size: .82rem; font-weight: 400; }
.log pre { margin: .3rem 0; background: var(--surface); color: var(--text); }
.tool th { font: .85rem/1.5 var(--mono); }
.tool:hover { background: color-mix(in srgb, var(--inset) 55%, transparent); }

/* A row's calls are not laid out until it is opened, which keeps a page of many tools quick. */
.calls { display: none; }
.tool:not([hidden]):has([open]) + .calls { display: table-row; }
.calls > td { padding: 0 1rem 1rem 2rem; font-size: .9rem; }
.calls h3 { font-size: .85rem; }
.releases { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(28rem, 100%), 1fr)); gap: 1rem; }
.call pre { max-height: 24rem; overflow: auto; }
.call { margin-top: .5rem; padding: .4rem .8rem; border: 1px solid var(--line); border-radius: 8px; }
`;
