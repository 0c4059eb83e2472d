<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.penstock</groupId>
    <artifactId>samples</artifactId>
    <version>0.1.0</version>
  </parent>

  <artifactId>webflux</artifactId>
  <name>webflux</name>
  <description>A Spring WebFlux gateway in front of an engine</description>

  <properties>
    <module.name>io.penstock.samples.webflux</module.name>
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
  </dependencies>
</project>
