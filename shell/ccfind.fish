# The shell itself runs the command, so that it stays in the project afterwards.
function __ccfind_resume --argument-names flag
    set -l how --pick
    set -q argv[2]; and set how $flag "$argv[2..]"
    set -l lines (command ccfind resume --print $how); or return
    set -q lines[1]; or return 0
    eval (string join \n -- $lines | string replace -r '^cd ' 'builtin cd ' | string collect)
end

function ccf --description 'Resume the session whose title, first prompt, project or branch has the words'
    __ccfind_resume -s $argv
end

function ccs --description 'Resume the session that holds the text anywhere'
    __ccfind_resume -g $argv
end

# Puts the resume command on the command line. To use it:  bind \cx\cr ccfind-widget
function ccfind-widget
    set -l line (command ccfind resume --print --pick | string collect)
    test -n "$line"; and commandline --replace -- $line
    commandline --function repaint
end
