<?xml version="1.0"?>
<!--
  Fast DDS on 127.0.0.1 alone, and without two of its features.
  Shared memory: when a program joins, it can sleep for 333 ms and hold up every publisher of a node
  (eProsima/Fast-DDS issue 6535). Type lookup: mpact does not need it, and it has crashed a node.
-->
<profiles xmlns="http://www.eprosima.com">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>loopback</transport_id>
      <type>UDPv4</type>
      <interfaceWhiteList><address>127.0.0.1</address></interfaceWhiteList>
      <maxInitialPeersRange>32</maxInitialPeersRange>
      <!-- A few camera frames, as far as net.core.rmem_max allows. -->
      <receiveBufferSize>4194304</receiveBufferSize>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="loopback" is_default_profile="true">
    <rtps>
      <useBuiltinTransports>false</useBuiltinTransports>
      <userTransports><transport_id>loopback</transport_id></userTransports>
      <propertiesPolicy><properties>
        <property><name>fastdds.type_propagation</name><value>disabled</value></property>
      </properties></propertiesPolicy>
      <builtin>
        <!-- A newcomer often misses the others' first reply, and then waits for this period. -->
        <discovery_config>
          <leaseAnnouncement><sec>0</sec><nanosec>500000000</nanosec></leaseAnnouncement>
        </discovery_config>
        <metatrafficUnicastLocatorList>
          <locator><udpv4><address>127.0.0.1</address></udpv4></locator>
        </metatrafficUnicastLocatorList>
        <initialPeersList>
          <locator><udpv4><address>127.0.0.1</address></udpv4></locator>
        </initialPeersList>
      </builtin>
    </rtps>
  </participant>
</profiles>
