/**
 * The native helpers that transports need: libc, errno, mappings and little-endian words. Unstable,
 * like the rest of the SPI.
 */
@NullMarked
package io.penstock.spi.os;

import org.jspecify.annotations.NullMarked;
