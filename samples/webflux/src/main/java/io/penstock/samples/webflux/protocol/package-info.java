/** The routes and messages between gateway and engine. */
@NullMarked
package io.penstock.samples.webflux.protocol;

import org.jspecify.annotations.NullMarked;
