-- What scripts spend their time on: calls, tables, strings, closures and the collector.
-- The arguments are the number of rounds and a seed, so that training and timing can differ.
local rounds, seed = tonumber(arg[1]), tonumber(arg[2] or 1)
math.randomseed(seed)

local function tree(depth)
  if depth == 0 then return {} end
  return { tree(depth - 1), tree(depth - 1) }
end

local function count(node)
  return node[1] and 1 + count(node[1]) + count(node[2]) or 1
end

local function words(n)
  local all = {}
  for i = 1, n do
    all[i] = string.format("%s%d", ("abcdefgh"):sub(math.random(8)), math.random(500))
  end
  local seen, distinct = {}, 0
  for word in table.concat(all, " "):gmatch("%w+") do
    if not seen[word] then distinct = distinct + 1 end
    seen[word] = (seen[word] or 0) + 1
  end
  table.sort(all, function(a, b) return seen[a] < seen[b] or seen[a] == seen[b] and a < b end)
  return distinct + #all[1]:upper():gsub("%d", "")
end

local Point = {}
Point.__index = Point
function Point.new(x, y) return setmetatable({ x = x, y = y }, Point) end
function Point:distance(other) return math.sqrt((self.x - other.x) ^ 2 + (self.y - other.y) ^ 2) end

local function nearest(n)
  local points, sum = {}, 0
  for i = 1, n do points[i] = Point.new(math.random(), math.random()) end
  for _, a in ipairs(points) do
    local least = math.huge
    for _, b in ipairs(points) do
      if a ~= b then least = math.min(least, a:distance(b)) end
    end
    sum = sum + least
  end
  return math.floor(sum * 1000)
end

local function primes(limit)
  local composite, found = {}, 0
  for i = 2, limit do
    if not composite[i] then
      found = found + 1
      for multiple = i * i, limit, i do composite[multiple] = true end
    end
  end
  return found
end

local checksum = 0
for _ = 1, rounds do
  checksum = checksum + count(tree(12)) + words(2000) + nearest(150) + primes(50000)
end
print(checksum)
