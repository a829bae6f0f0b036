-- For Kit SDK repositories that build their extensions with premake. A plain clone needs no build.
local ext = get_current_extension_info()
project_ext(ext)

local links = {}
for _, folder in ipairs({ "data", "docs", "omni" }) do
    table.insert(links, { folder, ext.target_dir .. "/" .. folder })
end
repo_build.prebuild_link(links)
