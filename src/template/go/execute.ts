import { type Budget, CHARACTERS_PER_STEP, checkDepth, checkLength, TemplateError } from '../limits.ts';
import { evaluate, type MissingKey, type Scope, setVariable } from './evaluate.ts';
import { PlacedError } from './lex.ts';
import { print } from './print.ts';
import type { Branch, Node, Program } from './syntax.ts';
import { isNil, isTrue, sortedEntries, typeOf, type Value, weigh } from './values.ts';

interface Run extends Scope {
  readonly definitions: Program['definitions'];
  output: string;
  depth: number;
}

type Jump = 'break' | 'continue' | undefined;

function write(run: Run, text: string): void {
  checkLength(run.output.length + text.length);
  run.budget.spend(text.length / CHARACTERS_PER_STEP);
  run.output += text;
}

function* entriesOf(run: Run, value: Value, variables: number): Generator<[Value, Value]> {
  if (Array.isArray(value)) {
    for (const [index, item] of value.entries()) yield [BigInt(index), item];
  } else if (value instanceof Map) {
    for (const key of value.keys()) weigh(key, run.budget);
    yield* sortedEntries(value);
  } else if (typeof value === 'bigint' && variables < 2) {
    for (let index = 0n; index < value; index++) yield [index, index];
  } else if (!isNil(value)) {
    throw new TemplateError(`range can't iterate over ${typeOf(value)}`);
  }
}

function runRange(run: Run, dot: Value, value: Value, { pipeline, body, otherwise }: Branch): Jump {
  const inScope = run.variables.length;
  const { variables } = pipeline;
  let empty = true;
  for (const entry of entriesOf(run, value, variables.length)) {
    empty = false;
    for (const [index, name] of variables.entries())
      setVariable(run, name, entry[2 - variables.length + index]);
    const jump = runList(run, entry[1], body);
    run.variables.length = inScope;
    if (jump === 'break') break;
  }
  // In a range's `else`, Go applies `break` to this range, but passes `continue` on to the enclosing one.
  return empty && runList(run, dot, otherwise) === 'continue' ? 'continue' : undefined;
}

function runBranch(run: Run, dot: Value, branch: Branch): Jump {
  const inScope = run.variables.length;
  const value = evaluate(run, dot, branch.pipeline);
  let jump: Jump;
  if (branch.type === 'range') jump = runRange(run, dot, value, branch);
  else if (isTrue(value)) jump = runList(run, branch.type === 'with' ? value : dot, branch.body);
  else jump = runList(run, dot, branch.otherwise);
  run.variables.length = inScope;
  return jump;
}

function runNode(run: Run, dot: Value, node: Node): Jump {
  if (node.type === 'text') {
    write(run, node.text);
  } else if (node.type === 'action') {
    const value = evaluate(run, dot, node.pipeline);
    if (node.pipeline.variables.length > 0) return undefined;
    if (typeof value === 'object') weigh(value, run.budget);
    write(run, isNil(value) ? '<no value>' : print(value));
  } else if (node.type === 'template') {
    run.at = node.at;
    const body = run.definitions.get(node.name);
    if (body === undefined) throw new TemplateError(`template "${node.name.slice(0, 100)}" not defined`);
    const value = node.pipeline && evaluate(run, dot, node.pipeline);
    const outer = run.variables;
    run.variables = [{ name: '$', value }];
    runList(run, value, body);
    run.variables = outer;
  } else {
    return 'body' in node ? runBranch(run, dot, node) : node.type;
  }
  return undefined;
}

function runList(run: Run, dot: Value, nodes: readonly Node[]): Jump {
  checkDepth(run.depth++);
  run.budget.spend(1);
  let jump: Jump;
  for (const node of nodes) {
    run.budget.spend(1);
    jump = runNode(run, dot, node);
    if (jump !== undefined) break;
  }
  run.depth--;
  return jump;
}

export function execute(
  { body, definitions }: Program,
  data: Value,
  missingKey: MissingKey,
  budget: Budget,
): string {
  const variables = [{ name: '$', value: data }];
  const run: Run = { definitions, missingKey, budget, variables, output: '', depth: 0, at: 0 };
  try {
    runList(run, data, body);
    return run.output;
  } catch (error) {
    throw error instanceof TemplateError ? new PlacedError(error.message, run.at) : error;
  }
}
