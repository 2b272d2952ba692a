-- A stand-in for the hub, so that `lua main.lua` runs alone. It is left out of the package.
-- Every call is printed. Settings and storage live in memory; other calls give empty results.
-- `sdk.mock.tools` holds what was registered, and `sdk.mock.call(name, args)` runs a tool.
local CALLS = "" -- `hmapdev init` writes the name of every call here

local mock = { tools = {}, stages = {}, settings = {}, storage = {}, calls = {}, layers = {} }
local ESCAPES = { b = "\b", f = "\f", n = "\n", r = "\r", t = "\t" }

local function encode(value)
  local kind = type(value)
  if kind == "string" then
    return '"' .. value:gsub('[%c"\\]', function(c)
      return c:find("%c") and ("\\u%04x"):format(c:byte()) or "\\" .. c
    end) .. '"'
  elseif kind == "number" then
    return ("%.14g"):format(value)
  elseif kind ~= "table" then
    return kind == "boolean" and tostring(value) or "null"
  end
  local parts = {}
  if #value > 0 or next(value) == nil then
    for i, item in ipairs(value) do parts[i] = encode(item) end
    return "[" .. table.concat(parts, ",") .. "]"
  end
  for key, item in pairs(value) do parts[#parts + 1] = encode(tostring(key)) .. ":" .. encode(item) end
  table.sort(parts)
  return "{" .. table.concat(parts, ",") .. "}"
end

local function utf8_of(code)
  if code < 0x80 then return string.char(code) end
  local tail, room = "", 0x40
  while code >= room do
    tail, code, room = string.char(0x80 + code % 0x40) .. tail, math.floor(code / 0x40), room / 2
  end
  return string.char(0x100 - 2 * room + code) .. tail
end

local function parse_string(text, at)
  local parts = {}
  while true do
    local plain, mark, after = assert(text:match('^([^"\\]*)(.)()', at))
    parts[#parts + 1] = plain
    if mark == '"' then return table.concat(parts), after end
    local letter = text:sub(after, after)
    at = after + 1
    if letter == "u" then
      local code, low = tonumber(text:sub(at, at + 3), 16), text:match("^\\u([dD][c-fC-F]..)", at + 4)
      if low then code = 0x10000 + (code - 0xD800) * 0x400 + tonumber(low, 16) - 0xDC00 end
      letter, at = utf8_of(code), at + (low and 10 or 4)
    else
      letter = ESCAPES[letter] or letter
    end
    parts[#parts + 1] = letter
  end
end

local function parse(text, at)
  local first, after = assert(text:match("^%s*(.)()", at))
  if first == '"' then return parse_string(text, after) end
  if first ~= "[" and first ~= "{" then
    local word, rest = assert(text:match("^([%w.+-]+)()", after - 1))
    if word == "null" then return nil, rest end
    if word == "true" or word == "false" then return word == "true", rest end
    return assert(tonumber(word)), rest
  end
  local result, count, closer = {}, 0, first == "[" and "]" or "}"
  local mark, rest = text:match("^%s*(.)()", after)
  while mark ~= closer do
    count = count + 1
    local key = count
    if first == "{" then
      key, after = parse(text, after)
      after = assert(text:match("^%s*:()", after))
    end
    result[key], after = parse(text, after)
    mark, rest = assert(text:match("^%s*([,%]}])()", after))
    after = rest
  end
  return result, rest
end

local function keys(store, prefix)
  local names = {}
  for key in pairs(store) do
    if key:sub(1, #(prefix or "")) == (prefix or "") then names[#names + 1] = key end
  end
  table.sort(names)
  return names
end

local behaviours = {
  ["json.encode"] = encode,
  ["json.decode"] = function(text)
    local ok, value, rest = pcall(parse, text, 1)
    if ok and not text:find("%S", rest) then return value end
    return nil
  end,
  session = function() return { plugin = "mock", data_dir = "." } end,
  register_tool = function(name, def, fn)
    assert(not mock.tools[name], "there is already a tool called " .. name)
    mock.tools[name] = { def = def, fn = fn }
  end,
  register_stage = function(stage, fn) mock.stages[stage] = fn end,
  use = function(fn) table.insert(mock.layers, 1, fn) end,
  get_setting = function(key)
    local value = mock.settings[key]
    if value == nil or type(value) == "string" then return value end
    return encode(value)
  end,
  set_setting = function(key, value) mock.settings[key] = value end,
  ["settings.all"] = function() return mock.settings end,
  ["settings.list"] = function(prefix) return keys(mock.settings, prefix) end,
  ["settings.register_def"] = function(def)
    if mock.settings[def.key] == nil then mock.settings[def.key] = def.default end
  end,
  ["settings.data_dir"] = function() return "." end,
  ["storage.get"] = function(key, default)
    if mock.storage[key] == nil then return default end
    return mock.storage[key]
  end,
  ["storage.set"] = function(key, value) mock.storage[key] = value end,
  ["storage.delete"] = function(key) mock.storage[key] = nil end,
  ["storage.keys"] = function(prefix) return keys(mock.storage, prefix) end,
  ["memory.recall"] = function() return { entities = {}, relations = {} } end,
  ["doc.stats"] = function() return { doc_count = 0 } end,
  ["social.get_trait"] = function() return { value = "", found = false } end,
}

local function behave(names, behaviour)
  for name in names:gmatch("%S+") do behaviours[name] = behaviour end
end
behave([[settings.defs settings.list_core settings.list_plugin settings.dump settings.plugins
  devices.list memory.introspect doc.query knowledge.search knowledge.list social.get_network
  social.get_relations social.list_persons llm.list_sources plugin_mgr.list_loaded]],
  function() return {} end)
behave("memory.merge memory.purge", function() return 0 end)
behave("plugin_mgr.is_disabled", function() return false end)
behave([[hooks.on settings.watch events.subscribe cron.add devices.provide providers.register
  ui.on_action add_check alerts.carry intents.add]], function() return function() end end)
behave([[http.get http.post http.request tools.call devices.get devices.set inject_input_sync
  inject_input_sync_opts inject_input_media_sync inject_input_media_sync_opts]],
  function() return nil, "not available in the mock" end)

function mock.call(name, args)
  local run = assert(mock.tools[name], "there is no tool called " .. name).fn
  for _, layer in ipairs(mock.layers) do
    local rest = run
    run = function(given) return layer(name, given, rest) end
  end
  return run(args or {})
end

sdk = { mock = mock }
for name in CALLS:gmatch("%S+") do
  local group, leaf = name:match("^(.-)%.?([%w_]+)$")
  if group ~= "" then sdk[group] = sdk[group] or {} end
  local holder = group == "" and sdk or sdk[group]
  holder[leaf] = function(...)
    if group ~= "json" then
      local shown = {}
      for i = 1, select("#", ...) do shown[i] = encode((select(i, ...))) end
      mock.calls[#mock.calls + 1] = name
      print("sdk." .. name .. "(" .. table.concat(shown, ", ") .. ")")
    end
    if behaviours[name] then return behaviours[name](...) end
    return nil
  end
end
return sdk
