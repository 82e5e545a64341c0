# The shell itself runs the command, so that it stays in the project afterwards.
function __ccfind_resume
    set -l lines (command ccfind resume --print --as $argv); or return
    set -q lines[1]; or return 0
    eval (string join \n -- $lines | string replace -r '^cd ' 'builtin cd ' | string collect)
end

function ccf --description 'Resume the session whose title, first prompt, project or branch has the words'
    __ccfind_resume ccf $argv
end

function ccs --description 'Resume the session that holds the text anywhere'
    __ccfind_resume ccs $argv
end

# Puts the resume command on the command line. To use it:  bind \cx\cr ccfind-widget
function ccfind-widget
    set -l line (command ccfind resume --print --pick | string collect)
    test -n "$line"; and commandline --replace -- $line
    commandline --function repaint
end

# The same for a command that an agent ran. To use it:  bind \cx\ca ccfind-commands-widget
function ccfind-commands-widget
    set -l line (command ccfind commands --pick --visible -- (commandline | string collect) | string collect)
    test -n "$line"; and commandline --replace -- $line
    commandline --function repaint
end
