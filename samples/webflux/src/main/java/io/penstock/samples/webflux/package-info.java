/** Starts the gateway, the engine, or both. */
@NullMarked
package io.penstock.samples.webflux;

import org.jspecify.annotations.NullMarked;
