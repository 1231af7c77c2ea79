import fc from 'fast-check';

export const DATA = {
  name: 'Feature/ABC_123 fix',
  url: 'https://u:p@example.com:8443/a%20b/c.git?x=1#top',
  count: 3,
  big: 12345678,
  ratio: 0.25,
  on: true,
  off: false,
  blank: '',
  zones: ['b', 'a', 'b', ''],
  mixed: [1, 'two', null, [true], { k: 'v' }],
  labels: { env: 'prod', 'app.io/tier': 'web', a10: 'yes', a2: '0644', Z: '' },
  deep: { labels: { env: 'dev', extra: [] }, count: 0, empty: {} },
};

const one = (words: string) => fc.constantFrom(...words.split(' '));
const quoted = (arbitrary) => arbitrary.map((text) => JSON.stringify(text));
const pieces = (list, maxLength) =>
  fc.array(fc.constantFrom(...list), { maxLength, size: 'max' }).map((parts) => parts.join(''));
const ASCII = [
  'a',
  'bc',
  'X',
  'Http',
  'URL',
  '1',
  '20',
  ' ',
  '-',
  '_',
  '.',
  '/',
  ',',
  ':',
  '"',
  "'",
  '<&>',
  '\n',
  '\\',
  '%',
  '#',
];
const PROSE = [
  'lorem ipsum ',
  'dolor',
  ' ',
  'sit amet, ',
  'consectetur adipiscing ',
  'x: ',
  "it's ",
  'é',
  '0123456789',
];

/** Go templates over `DATA`. Most are well typed; some fail, as they must in Go. */
export const { template } = fc.letrec((tie) => {
  const fill = (form: string) =>
    fc
      .tuple(...form.split(/<(\w+)>/).map((part, index) => (index % 2 ? tie(part) : fc.constant(part))))
      .map((parts) => parts.join(''));
  const forms = (...all: string[]) => fc.oneof(...all.flatMap((line) => line.split(' ; ')).map(fill));
  const calls = (leaves, ...all: string[]) =>
    fc.oneof({ maxDepth: 3, depthIdentifier: 'call' }, leaves, {
      weight: 3,
      arbitrary: forms(...all).map((call) => `(${call})`),
    });
  return {
    // Byte-wise functions get ASCII: half a character is no text that JSON can carry.
    ascii: quoted(pieces(ASCII, 8)),
    words: quoted(pieces(['a', 'bc', 'X', 'Http', 'URL', '1', '20', ' ', '-', '_', '.'], 6)),
    prose: quoted(
      fc.oneof(
        pieces(PROSE, 24),
        pieces([...PROSE, '\n', '\t'], 20),
        one('yes ~ 1e3 0x1F 1_000 2024-01-02 1:30 - ? = 😀'),
      ),
    ),
    small: fc.integer({ min: -2, max: 9 }).map(String),
    size: fc.integer({ min: 1, max: 4 }).map(String),
    key: quoted(one('env a2 Z labels count missing')),
    pattern: quoted(one('a [a-z]+ (\\w)(\\d+)? ^.|$ (?i)x* (?P<n>[A-Z])(.) \\b [[:punct:]] (')),
    replacement: quoted(one('- $1 ${1}x $1x $$ ${n} $0$2 $')),
    version: quoted(one('1.2.3 v1.27 2 0.0.3 0.2.5 1.2.3-rc.1 1.27.4-eks-1+b 1.3.0 0.0.0 banana')),
    bound: one('1.2.3 1.2 1 1.x 1.2.* * v1.27 0.2.3 0.0.3 0.0 0 1.2.3-0 1.2.3-rc.2 1.27.0-0'),
    operator: fc.constantFrom('', '=', '!=', '>', '<', '>= ', '<=', '~', '^'),
    condition: forms('<operator><bound>'),
    layout: quoted(
      fc.constantFrom(
        '2006-01-02T15:04:05Z07:00',
        'Mon, _2 Jan 06 3:04PM -0700',
        'January 2 002 Monday 05.000',
      ),
    ),
    time: forms(
      '(toDate "2006-01-02T15:04:05Z07:00" "2024-02-29T13:04:05.5+02:00") ; (mustToDate "Jan 2 06 3:04PM" "Jul 4 99 12:30AM" | dateModify "-1.5h")',
    ),
    verb: one('%v %s %q %d %5d %-6v| %05d %+d %o %f %.1f %.0f %8.2f %e %g %.3g %t %.2s %6s %[1]v'),
    text: calls(
      fc.oneof(tie('ascii'), one('$.name $.blank $.labels.env "é\\u00df\\t" `raw\\n`')),
      'upper <text> ; lower <text> ; title <text> ; untitle <text> ; trim <text> ; swapcase <words> ; nospace <ascii> ; initials <ascii>',
      'snakecase <words> ; kebabcase <words> ; camelcase <words> ; trunc <small> <ascii> ; substr <small> <small> <ascii>',
      'abbrev <small> <ascii> ; abbrevboth <small> <small> (repeat 2 <ascii>) ; wrap <small> <ascii> ; wrapWith <small> "|" <ascii>',
      '<text> | trimAll <ascii> ; trimPrefix <ascii> <text> ; trimSuffix <ascii> <text> ; <text> | replace <ascii> <text> ; repeat <small> <text>',
      'indent <small> <text> ; nindent <size> <text> ; quote <any> <any> ; squote <any> ; cat <any> <any> ; toString <any> ; join <ascii> <list>',
      'print <any> <any> <any> ; println <any> <any> ; printf "%v %6.2f%% %03d" <any> <float> <int> ; printf "%s-%s" <text> ; printf "%x %04X %b" <text> <int> <int>',
      'html <any> ; js <any> ; urlquery <text> ; b64enc <text> ; b64enc <text> | b64dec ; b32enc <text> ; b32enc <text> | b32dec',
      'sha1sum <text> ; sha256sum <text> ; sha512sum <text> ; adler32sum <text> ; toJson <any> ; toPrettyJson <any> ; toRawJson <any>',
      'toYaml <any> ; toYaml <prose> ; toYaml (dict <words> <prose> "list" (list <prose> (dict "k" <prose>) <list>))',
      'base <text> ; dir <text> ; ext <text> ; clean <text> ; urlParse $.url | toJson ; urlParse $.url | urlJoin ; plural "a" "b" <small>',
      'regexFind <pattern> <text> ; regexReplaceAll <pattern> <text> <replacement> ; regexReplaceAllLiteral <pattern> <text> <replacement>',
      'regexFindAll <pattern> <text> <small> | toString ; regexQuoteMeta <text> ; seq <small> ; seq <small> <small> ; seq <small> <small> <small> ; kindOf (list <text> | first)',
      'semver <version> | toString ; (semver <version>).IncPatch.String ; dateInZone <layout> <time> "Asia/Kolkata" ; unixEpoch <time>',
      'duration (toString <small>) ; duration "7325" ; durationRound "49h1m" ; ternary <text> <text> <bool> ; default "d" <text>',
    ),
    int: calls(
      fc.oneof(tie('small'), one("0x1F 0o17 1_000 'a' 9223372036854775807")),
      'add <any> <int> ; add1 <int> ; sub <int> <float> ; mul <int> <int> ; div <int> <int> ; mod <int> <int> ; max <int> <text> ; min <int> <int>',
      'len <text> ; len <list> ; len <dict> ; int <any> ; int64 "0x10" ; atoi <words> ; toDecimal <small> ; (semver <version>).Minor',
      '(semver <version>).Compare (semver <version>)',
    ),
    float: calls(
      one('$.count $.big $.ratio 2.5 -0.125 1e3 0.00001 .5 0.1'),
      'addf <float> <float> ; add1f <float> ; subf <float> <small> ; mulf <float> <float> ; divf <float> <float> ; maxf <float> <small>',
      'minf <float> <float> ; ceil <float> ; floor <float> ; round <float> <size> ; float64 "1.5" ; float64 <small>',
    ),
    bool: calls(
      one('true false $.on $.off'),
      'not <any> ; empty <any> ; all <any> <any> ; any <any> <any> ; eq <text> <text> <text> ; ne <int> <int> ; eq <any> "a" ; lt <int> <int>',
      'le <float> <float> ; gt <text> <text> ; ge <int> <int> ; lt <float> <int> ; contains <ascii> <text> ; hasPrefix <ascii> <text>',
      'hasSuffix <ascii> <text> ; has <text> <list> ; hasKey <dict> <key> ; regexMatch <pattern> <text> ; isAbs <text> ; kindIs "map" <any>',
      'semverCompare "<condition>" <version> ; semverCompare "<condition>, <condition> || <bound> - <bound>" <version> ; deepEqual <dict> <dict>',
    ),
    list: calls(
      one('$.zones $.mixed'),
      'list <any> <any> ; append <list> <any> ; prepend <list> <any> ; concat <list> $.zones ; rest (append <list> 1) ; reverse <list>',
      'initial (append <list> 1) ; uniq <list> ; compact <list> ; without <list> <text> ; slice (concat <list> $.mixed) 1 <size> ; chunk <size> <list>',
      'splitList <ascii> <text> ; toStrings <list> ; sortAlpha (toStrings <list>) ; until <small> ; untilStep <small> <small> <small>',
      'keys <dict> | sortAlpha ; pluck <key> <dict> <dict> ; regexSplit <pattern> <text> <size>',
    ),
    dict: calls(
      one('$.labels $.deep'),
      'dict <key> <any> <key> <any> ; set (deepCopy <dict>) <key> <any> ; unset (deepCopy <dict>) <key> ; pick <dict> <key> <key> ; omit <dict> <key>',
      'merge (deepCopy $.deep) (dict "labels" (deepCopy $.labels) "count" <int>) ; mergeOverwrite (deepCopy $.deep) (dict "labels" (deepCopy $.labels) "count" <text>)',
      'toJson <dict> | fromJson ; toYaml <dict> | fromYaml',
    ),
    other: forms(
      '$.missing ; $.missing.deeper ; ($.missing).deeper ; (index <dict> <key>) ; (index $.mixed <small>) ; (get <dict> <key>) ; (first <list>) ; (last <list>)',
      '(and <text> <int>) ; (or <bool> <list>) ; (coalesce $.blank $.missing <text>) ; (dig "labels" <key> "none" $.deep) ; (split <ascii> <text>)._1',
      '(splitn "a" <small> <text>) ; (or true (div 1 0)) ; <dict>.env',
    ),
    any: fc.oneof(...['text', 'int', 'float', 'bool', 'list', 'dict', 'other'].map(tie)),
    body: fc.oneof(
      { maxDepth: 2 },
      forms(
        '{{<any>}} ; a \n{{- <any> -}}\t b ; {{ $x }} {{/* note */}} ; {{ $x = <text> }}{{- /* note */ -}} c',
      ),
      forms(
        '{{if <any>}}<body>{{else if <bool>}}<body>{{else}}<body>{{end}} ; {{with <any>}}{{.}}{{else with $y := <any>}}{{$y}}{{end}}',
        '{{range <list>}}[{{.}}]{{else}}none{{end}} ; {{range $k, $v := <dict>}}{{$k}}={{$v}}<body>{{end}} ; {{range $x := <size>}}<body>{{end}}',
        '{{range $i, $v := <list>}}{{if eq $i <size>}}{{break}}{{end}}{{if not $v}}{{continue}}{{end}}{{$v}}{{end}}',
        '{{if true}}{{$x := <text>}}<body>{{end}} ; <body><body>',
      ),
    ),
    template: forms(
      '{{$x := 0}}<body>{{$x}} ; {{<text>}} ; {{printf "<verb>" <any>}}{{printf "<verb> <verb>" <float> <int>}} ; {{<any>}}',
    ),
  };
});
