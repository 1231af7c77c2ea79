import { Argument, type Command } from 'commander';

// Each script passes the words typed so far to `tiphys __complete`, and falls back to file names.
const SCRIPTS = {
  bash: `_tiphys() {
  local IFS=$'\\n'
  COMPREPLY=($(tiphys __complete "\${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null))
}
complete -o default -F _tiphys tiphys
`,
  zsh: `#compdef tiphys
_tiphys() {
  local -a choices
  choices=(\${(f)"$(tiphys __complete "\${(@)words[2,CURRENT]}" 2>/dev/null)"})
  if (( \${#choices} )); then compadd -a choices; else _files; fi
}
if [[ $funcstack[1] == _tiphys ]]; then _tiphys; else compdef _tiphys tiphys; fi
`,
  fish: `function __tiphys_complete
  set -l word (commandline -ct)
  tiphys __complete (commandline -opc)[2..] "$word" 2>/dev/null | string match -r '.+'
  or __fish_complete_path "$word"
end
complete -c tiphys -f -a '(__tiphys_complete)'
`,
} as const;

export function register(program: Command): void {
  program
    .command('completion')
    .description('Print a completion script: source <(tiphys completion bash)')
    .addArgument(new Argument('<shell>').choices(Object.keys(SCRIPTS)))
    .action((shell: keyof typeof SCRIPTS) => void process.stdout.write(SCRIPTS[shell]));
}
