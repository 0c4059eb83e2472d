/** A node: its settings, threads, listeners and connection attempts. */
@NullMarked
package io.penstock.internal.node;

import org.jspecify.annotations.NullMarked;
