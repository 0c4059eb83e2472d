/** Spring Boot auto-configuration: a node, its clients and an RSocket server from properties. */
@NullMarked
package io.penstock.spring;

import org.jspecify.annotations.NullMarked;
