-- The household's memos. One with a time is announced then, or as soon after as the hub runs.

local MAX_MEMOS, MAX_BYTES, SHOWN = 200, 1000, 10

local function fail(problem)
  error(problem, 0) -- with no file and line
end

-- A refused call gives nil and a message.
local function checked(value, problem)
  if problem then
    fail(problem)
  end
  return value
end

-- Stored whole, as {next_id, memos = {{id, text, due}}}; `due` is in seconds since 1970.
local function open()
  return checked(sdk.storage.get("book", { next_id = 1, memos = {} }))
end

local function told(memo)
  local due = memo.due and os.date(" (reminder %Y-%m-%d %H:%M)", memo.due) or ""
  return memo.id .. ". " .. memo.text .. due
end

local function newest(memos)
  local lines = {}
  for place = math.max(1, #memos - SHOWN + 1), #memos do
    lines[#lines + 1] = told(memos[place])
  end
  if #memos > SHOWN then
    lines[#lines + 1] = "And " .. #memos - SHOWN .. " older."
  end
  return #lines > 0 and lines or { "There are no memos." }
end

local function show(book)
  if #book.memos == 0 then
    sdk.ui.remove("memos")
  else
    sdk.ui.widget({ id = "memos", title = "Memos", content = newest(book.memos), role = "member" })
  end
end

local function save(book)
  checked(sdk.storage.set("book", book))
  show(book)
end

local function moment(text)
  local y, m, d, hour, minute = text:match("^(%d%d%d%d)%-(%d%d)%-(%d%d)[T ](%d%d?):(%d%d)[:%d]*$")
  local fields = { year = y, month = m, day = d, hour = hour, min = minute }
  for key, digits in pairs(fields) do
    fields[key] = tonumber(digits)
  end
  local due = y and fields.min < 60 and os.time(fields)
  -- os.time turns 31 February into March.
  if not due or os.date("%Y%m%d", due) ~= y .. m .. d then
    fail("remind_at must be a local date and time, as in 2027-03-14 09:30")
  elseif due + 60 <= os.time() then
    fail("that time has passed: it is now " .. os.date("%Y-%m-%d %H:%M"))
  end
  return due
end

local function add(args)
  local book = open()
  if not args.text:find("%S") or #args.text > MAX_BYTES then
    fail("a memo holds from 1 to " .. MAX_BYTES .. " bytes of text")
  elseif #book.memos >= MAX_MEMOS then
    fail("there are " .. MAX_MEMOS .. " memos already: delete one first")
  end
  local memo = { id = book.next_id, text = (args.text:gsub("%s+", " ")) }
  memo.due = args.remind_at and moment(args.remind_at)
  table.insert(book.memos, memo)
  book.next_id = book.next_id + 1
  save(book)
  return "Saved memo " .. told(memo)
end

local function list(args)
  local found, wanted = {}, (args.containing or ""):lower()
  for _, memo in ipairs(open().memos) do
    if memo.text:lower():find(wanted, 1, true) then
      found[#found + 1] = memo
    end
  end
  return table.concat(newest(found), "\n")
end

local function delete(args)
  local book = open()
  for place, memo in ipairs(book.memos) do
    if memo.id == tonumber(args.id) then
      table.remove(book.memos, place)
      save(book)
      return "Deleted memo " .. told(memo)
    end
  end
  fail("there is no memo " .. args.id)
end

-- Told first and marked after, so that a power cut repeats a reminder and never loses one.
local function remind()
  local book = open()
  for _, memo in ipairs(book.memos) do
    if memo.due and memo.due <= os.time() then
      checked(sdk.notify("Reminder, memo " .. told({ id = memo.id, text = memo.text })))
      memo.due = nil
      save(book)
    end
  end
end

local TAKING = { "^memo[:,]%s*()%S", "^take a memo[:,]?%s+()%S", "^add a memo[:,]%s*()%S" }
local READING = { ["read my memos"] = true, ["read the memos"] = true, ["list memos"] = true,
  ["what are my memos"] = true, ["show my memos"] = true }

local function understand(message)
  local lower = message:lower()
  for _, pattern in ipairs(TAKING) do
    local start = lower:match(pattern)
    -- One that asks for a reminder is left to the model, which can work out the time.
    if start and not lower:find("remind", 1, true) then
      return add, { text = message:sub(start) }
    end
  end
  local plain = lower:gsub("[.?!]$", "")
  local id = plain:match("^delete memo (%d+)$")
  if id then
    return delete, { id = id }
  end
  return READING[plain] and list, {}
end

local function answer(context)
  local action, args = understand(context.raw_message)
  if action and sdk.session().role == "guest" then -- a hook hears everyone
    context.response = "Sorry, the memos are not for guests."
  elseif action then
    local done, said = pcall(action, args)
    context.response = done and said or "Sorry, " .. said .. "."
  end
end

local function tool(name, description, properties, required, handler)
  sdk.register_tool(name, {
    description = description,
    parameters = { type = "object", properties = properties, required = required },
    on_demand = true,
    role = "member",
    read_only = handler == list,
  }, handler)
end

return {
  start = function()
    local text, when = { type = "string" }, { type = "string", description = "YYYY-MM-DD HH:MM" }
    tool("memos_add", "Save a memo for the household, with a reminder if wanted.",
      { text = text, remind_at = when }, { "text" }, add)
    tool("memos_list", "The newest memos.", { containing = text }, nil, list)
    tool("memos_delete", "Delete a memo.", { id = { type = "integer" } }, { "id" }, delete)
    sdk.register_stage("on_input", answer)
    sdk.cron.add("* * * * *", remind)
    show(open())
  end,
}
