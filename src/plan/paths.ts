const EXTENSIONS = new Set(
  `astro avif bash bat bazel c cc cfg cjs clj cmake conf cpp cs cshtml csproj css csv cts cu dart db dockerfile ejs env erb erl
  ex example exs fish fs fsproj gemspec gif gleam go gql gradle graphql groovy h hbs hcl heex hpp hs htm html ico in ini ipynb
  j2 java jl jpeg jpg js json json5 jsonc jsonl jsx kt kts less lock lockb lua m markdown mbt mbti md mdc mdx mjs mk ml mm mod
  mts nim nix pbxproj pdf php pl plist png po prisma properties props proto ps1 py pyi r rake razor rb rs rst sass scala scss
  sh sln snap sol sql storyboard strings sum svelte svg swift tex tf tmpl toml tpl ts tsv tsx twig txt vue webmanifest webp
  woff2 xaml xcconfig xcstrings xml yaml yml zig zon zsh`.split(/\s+/),
);
const NAMED_FILE =
  /^(?:(?:Make|Docker|Container|Gem|Rake|Proc|Pod|Just|just|Jenkins|Caddy|Brew|Pip)file(?:\.\w+)?|LICENSE|NOTICE|README|CHANGELOG|CODEOWNERS|VERSION|BUILD|gradlew)$/;
const NOT_A_FILE =
  /^(?:process\.env|import\.meta.*|(?:res|req|response|request|this|self|console)\.\w+|(?:Node|Next|Vue|Nuxt|Three)\.js)$/;
const LINE_SUFFIX = /(?::~?L?\d[\d,:L~–+ -]*|#L\d[\dL-]*|::?[A-Za-z_][\w:.]*(?:\(\))?)$/;

/** Whether a word is a path or a glob inside the repository, and not a symbol, a route, a package or a URL. */
export function isPath(word: string): boolean {
  if (word.length > 300) return false;
  const path = barePath(word);
  if (!/^[\p{L}\p{N}_.*[({$][\p{L}\p{N}_.*?/[\](){},@+$#<>= -]*$/u.test(path) || /^\.\.|\(\)|^\$[A-Z{(]/.test(path))
    return false;
  if (/^[^/{]* | [-./]|^\.+$/.test(path) || NOT_A_FILE.test(path)) return false;
  const name = path.slice(path.lastIndexOf('/') + 1);
  if (path.includes(' ') && !path.includes('{')) return name === '' || hasKnownExtension(name);
  return (
    path.includes('/') ||
    hasKnownExtension(name) ||
    NAMED_FILE.test(name) ||
    /^\.(?:[a-z][\w.-]+|DS_Store)$|^\*\.\w+$|\.\{[\w, ]+\}$/.test(name)
  );
}

/** The path without a leading "./" or a trailing ":12-40", "#L3" or "::name". */
export function barePath(written: string): string {
  return written
    .replace(LINE_SUFFIX, '')
    .replace(/(?<=\w)\\(?=\w)/g, '/')
    .replace(/^\.\/(?=.)/, '');
}

/** Whether it names lines or a symbol of a file, as `post.md:44` does. */
export function namesAPart(written: string): boolean {
  return LINE_SUFFIX.test(written);
}

export function hasKnownExtension(path: string): boolean {
  const dot = path.lastIndexOf('.');
  return dot > 0 && EXTENSIONS.has(path.slice(dot + 1).toLowerCase());
}

/** "src/ui/" for "src/ui/Modal.tsx", and "" for a file at the root. */
export function folderOf(path: string): string {
  return path.slice(0, path.lastIndexOf('/') + 1);
}

export function isPlanIndex(path: string): boolean {
  return /(?:^|\/)(?:[\w.]+-)?plans\/(?:[\w-]+\/)?README\.md$/i.test(path);
}

/** "a/b/", "a/" and "" for "a/b/c.ts". */
export function foldersAbove(path: string): string[] {
  return [...Array.from(path.matchAll(/(?<=.)\//g), ({ index }) => path.slice(0, index + 1)).reverse(), ''];
}
