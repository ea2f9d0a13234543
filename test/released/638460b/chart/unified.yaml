mode: unified
