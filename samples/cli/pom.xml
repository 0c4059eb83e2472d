<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.penstock</groupId>
    <artifactId>samples</artifactId>
    <version>0.1.0</version>
  </parent>

  <artifactId>cli</artifactId>
  <name>cli</name>
  <description>The penstock command line</description>

  <properties>
    <module.name>io.penstock.samples.cli</module.name>
  </properties>

  <dependencies>
    <dependency>
      <groupId>io.penstock</groupId>
      <artifactId>reactive-core</artifactId>
    </dependency>
    <dependency>
      <groupId>io.penstock</groupId>
      <artifactId>cma-publisher</artifactId>
    </dependency>
    <dependency>
      <groupId>io.penstock</groupId>
      <artifactId>rdma-publisher</artifactId>
    </dependency>
    <dependency>
      <groupId>info.picocli</groupId>
      <artifactId>picocli</artifactId>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-simple</artifactId>
    </dependency>
  </dependencies>
</project>
