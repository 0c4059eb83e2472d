/** The {@code penstock} command line, written on the public API alone. */
@NullMarked
package io.penstock.samples.cli;

import org.jspecify.annotations.NullMarked;
