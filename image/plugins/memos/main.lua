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

local function intent(name, definition, action)
  sdk.intents.add(name, definition, function(slots)
    if sdk.session().role == "guest" then
      return "Sorry, the memos are not for guests."
    elseif slots.text and slots.text:lower():find("remind", 1, true) then
      return false -- left to the model, which can work out the time
    end
    local done, said = pcall(action, slots)
    return done and said or "Sorry, " .. said .. "."
  end)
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
    intent("memos_add", { sentences = { "[take a|add a] memo {text}" }, slots = { text = "text" },
      sample = "take a memo: the boiler is serviced in May" }, add)
    intent("memos_list", { sentences = { "(read|list|show|what are) [me] [my|the|our] memos" },
      sample = "read my memos", read_only = true }, list)
    intent("memos_delete", { sentences = { "(delete|remove) memo [number] {id}" },
      slots = { id = "number" } }, delete)
    sdk.cron.add("* * * * *", remind)
    show(open())
  end,
}
