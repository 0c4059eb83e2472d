/** Meters for Micrometer, which a program that uses this package adds to its own dependencies. */
@NullMarked
package io.penstock.metrics;

import org.jspecify.annotations.NullMarked;
