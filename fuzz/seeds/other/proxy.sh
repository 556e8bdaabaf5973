export http_proxy="http://proxy.a.test:3128" https_proxy=${http_proxy}
setenv NO_PROXY .a.test,10.1.0.0/24,[fd00::1]:80
