# Completion. ccfind is started only when Tab is pressed.
function __ccfind_complete
    set -l before (commandline --tokenize --cut-at-cursor --current-process)
    set -e before[1]
    set -l typed (commandline --cut-at-cursor --current-token | string unescape)
    set -l option (string match --regex -- '^--[^=]+=' "$typed")
    set -l value (string replace --regex -- '^--[^=]+=' '' "$typed")
    set -l lines (command ccfind __complete -- $before "$typed" </dev/null 2>/dev/null)
    switch "$lines[1]"
        case folders
            set lines (__fish_complete_directories "$value")
        case files
            if string match --quiet -- '~/*' "$value" # which this function does not expand
                set lines (__fish_complete_path "$HOME/"(string sub --start 3 -- "$value") | string replace -- "$HOME/" '~/')
            else
                set lines (__fish_complete_path "$value")
            end
        case '*'
            set -e lines[1]
    end
    for line in $lines
        printf '%s\n' "$option$line"
    end
end
complete --command ccfind --erase
complete --command ccfind --no-files --keep-order --arguments '(__ccfind_complete)'
