/** Publishers and subscriptions whose signals come from a progress thread. */
@NullMarked
package io.penstock.internal.reactor;

import org.jspecify.annotations.NullMarked;
