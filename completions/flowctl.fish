# Completion for fish. flowctl itself works out what to offer.

function __flowctl_complete
    set -l words (commandline --current-process --tokenize --cut-at-cursor)
    set -l typed (commandline --current-token --cut-at-cursor)
    set -l lines (flowctl __complete -- $words[2..] "$typed" 2>/dev/null)
    string join \n -- $lines[2..]
    switch "$lines[1]"
        case files
            __fish_complete_path (string replace --regex -- '^--[^=]*=' '' "$typed")
        case programs
            __fish_complete_command
    end
end

complete --command flowctl --no-files --keep-order --arguments '(__flowctl_complete)'
