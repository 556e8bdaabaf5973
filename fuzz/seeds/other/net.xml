<network><name>a</name><domain name='a.test' localOnly='yes'/>
<dns><forwarder addr='10.1.0.2'/><srv service='etcd' protocol='tcp' target='m0' port='2380'/><host ip='10.1.0.5'><hostname>api.a.test</hostname></host></dns>
<ip address='10.1.0.1' prefix='24'><dhcp><range start='10.1.0.100' end='10.1.0.200'/><host mac='52:54:00:01:00:10' name='master0' ip='10.1.0.10'/></dhcp></ip></network>
