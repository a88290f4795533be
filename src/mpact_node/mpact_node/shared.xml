<?xml version="1.0"?>
<!-- Fast DDS on the whole network, without the two features that loopback.xml leaves out. -->
<profiles xmlns="http://www.eprosima.com">
  <participant profile_name="shared" is_default_profile="true">
    <rtps>
      <builtinTransports>UDPv4</builtinTransports>
      <propertiesPolicy><properties>
        <property><name>fastdds.type_propagation</name><value>disabled</value></property>
      </properties></propertiesPolicy>
    </rtps>
  </participant>
</profiles>
