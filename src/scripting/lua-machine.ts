import { LuaFactory, LuaType, type LuaWasm } from 'wasmoon';
import { isRecord } from '../formats/fields.ts';
import { LUA_PRELUDE } from './lua-prelude.ts';

const MEMORY_LIMIT_MIB = 64;
const DEEPEST_VALUE = 500;
const OUT_OF_MEMORY = 4;

/** The requested text fields of the table that a script returned. `fields` is undefined for nil or `{}`. */
export type LuaResult =
  { readonly fields: Readonly<Record<string, string | undefined>> | undefined } | { readonly error: string };

/**
 * Runs a script in a fresh interpreter, with `object` as the global `obj`. The caller must enforce the time
 * limit.
 */
export type LuaMachine = (script: string, object: unknown, fields: readonly string[]) => LuaResult;

function push(lua: LuaWasm, state: number, value: unknown, depth: number): void {
  if (depth > DEEPEST_VALUE) throw new Error(`the object nests deeper than ${DEEPEST_VALUE} levels`);
  if (typeof value === 'string') lua.lua_pushstring(state, value);
  else if (typeof value === 'boolean') lua.lua_pushboolean(state, Number(value));
  else if (typeof value === 'number' && Number.isSafeInteger(value))
    lua.lua_pushinteger(state, BigInt(value));
  else if (typeof value === 'number' || typeof value === 'bigint') lua.lua_pushnumber(state, Number(value));
  else if (Array.isArray(value) || isRecord(value)) {
    const entries: [unknown, unknown][] = Array.isArray(value)
      ? value.filter((item) => item !== null).map((item, index) => [index + 1, item])
      : Object.entries(value);
    lua.lua_checkstack(state, 3);
    lua.lua_createtable(state, Array.isArray(value) ? entries.length : 0, 0);
    for (const [key, item] of entries) {
      push(lua, state, key, depth);
      push(lua, state, item, depth + 1);
      lua.lua_rawset(state, -3);
    }
  } else lua.lua_pushnil(state);
}

/** Leaves the chunk's result, or its error, on top of the stack. Zero means success. */
function execute(lua: LuaWasm, state: number, code: string): number {
  const failure: number = lua.luaL_loadbufferx(state, code, Buffer.byteLength(code), '=script', 't');
  return failure || lua.lua_pcallk(state, 0, 1, 0, 0, null);
}

function topText(lua: LuaWasm, state: number): string | undefined {
  return lua.lua_isstring(state, -1) ? lua.lua_tolstring(state, -1, null) : undefined;
}

function readResult(lua: LuaWasm, state: number, names: readonly string[]): LuaResult {
  const type = lua.lua_type(state, -1);
  if (type === LuaType.Nil) return { fields: undefined };
  if (type !== LuaType.Table) return { error: `it returned a ${lua.lua_typename(state, type)}, not a table` };
  const table = lua.lua_gettop(state);
  lua.lua_pushnil(state);
  if (lua.lua_next(state, table) === 0) return { fields: undefined };
  const entries = names.map((name) => {
    lua.lua_pushstring(state, name);
    lua.lua_rawget(state, table);
    return [name, topText(lua, state)] as const;
  });
  return { fields: Object.fromEntries(entries) };
}

function openLibraries(lua: LuaWasm, state: number): void {
  lua.luaopen_base(state);
  for (const name of ['table', 'string', 'math', 'os'] as const) {
    lua[`luaopen_${name}`](state);
    lua.lua_setglobal(state, name);
  }
  if (execute(lua, state, LUA_PRELUDE) !== 0) throw new Error(`the prelude failed: ${topText(lua, state)}`);
  lua.lua_settop(state, 0);
}

export async function createLuaMachine(): Promise<LuaMachine> {
  const lua = await new LuaFactory().getLuaModule();
  const memory = { used: 0, limit: Infinity };
  const allocate = lua.module.addFunction((_: number, pointer: number, oldSize: number, size: number) => {
    const growth = size - (pointer === 0 ? 0 : oldSize);
    if (size < 0 || (growth > 0 && memory.used + growth > memory.limit)) return 0;
    memory.used += growth;
    if (size > 0) return lua.module._realloc(pointer, size);
    lua.module._free(pointer);
    return 0;
  }, 'iiiii');

  return (script, object, fields) => {
    const state = lua.lua_newstate(allocate, null);
    try {
      openLibraries(lua, state);
      push(lua, state, object, 0);
      lua.lua_setglobal(state, 'obj');
      // Set the limit only now, because Lua survives a failed allocation only inside a protected call.
      memory.limit = memory.used + MEMORY_LIMIT_MIB * 2 ** 20;
      const failure = execute(lua, state, script);
      memory.limit += 2 ** 20;
      if (failure === OUT_OF_MEMORY) return { error: `it needs more than ${MEMORY_LIMIT_MIB} MiB of memory` };
      return failure
        ? { error: topText(lua, state) ?? 'it raised an error' }
        : readResult(lua, state, fields);
    } finally {
      lua.lua_close(state);
      memory.limit = Infinity;
    }
  };
}
