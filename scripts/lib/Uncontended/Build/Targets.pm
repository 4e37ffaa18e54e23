package Uncontended::Build::Targets;

# The work behind ./configure and the make targets that handle the stack.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Exporter 'import';
use Uncontended::Stack::Apply qw(apply_stack unapply_stack);
use Uncontended::Build::Tree;
use Uncontended::Build::Choices
  qw(choices parse_choices chosen_patches save_choices);
use Uncontended::Sys::Command qw(fail);
use Uncontended::Sys::Files   qw(user_path);
use Uncontended::Build::Deps  qw(require_packages);
use Uncontended::Stack::Edit
  qw(edit_stack export_stack repin_stack has_unexported_work);
use Uncontended::Build::Install  qw(install_server);
use Uncontended::Build::Package  qw(make_deb make_dist);
use Uncontended::Build::Prefixes qw(check_series);
use Uncontended::Stack::Project  qw(builds_are_ours clean_builds root);
use Uncontended::Stack::Tarball  qw(verify_tarball);

our @EXPORT_OK = qw(run_target);

sub configure (@args)
{
	my $choices = parse_choices(@args);

	require_packages('build', @{ $choices->{options} });
	verify_tarball($choices->{tarball}) if defined $choices->{tarball};
	save_choices($choices);
	say "Ready. \"make\" builds; \"make install\" fills $choices->{prefix}.";
	return;
}

sub build ($name)
{
	say 'Up to date: ', Uncontended::Build::Tree->named($name)->installed;
	say 'Note: edit/ has work that is not in this build; see "make export".'
	  if $name ne 'stock' && has_unexported_work();
	return;
}

sub install ()
{
	my $built = root() . '/build/patched';

	# Under sudo, leave the user's build tree alone.
	Uncontended::Build::Tree->named('patched')->installed
	  if builds_are_ours();
	fail('there is no build to install', 'Run "make" first, without sudo.')
	  unless -d $built;
	install_server($built,
		(length $ENV{DESTDIR} ? user_path($ENV{DESTDIR}) : '')
		  . choices()->{prefix});
	return;
}

sub path_in ($variable, $example)
{
	fail("$variable is not set", "Set it, as in $example.")
	  unless length $ENV{$variable};
	return user_path($ENV{$variable});
}

sub users_tree ()
{
	return path_in(PGSRC => 'make apply PGSRC=dir');
}

my %verbs = (
	configure => \&configure,
	build => \&build,
	install => \&install,
	apply =>
	  sub () { apply_stack(users_tree(), $ENV{MERGE}, chosen_patches()) },
	unapply => sub () { unapply_stack(users_tree(), chosen_patches()) },
	edit => \&edit_stack,
	export => \&export_stack,
	repin =>
	  sub () { repin_stack(path_in(TARBALL => 'make repin TARBALL=file')) },
	'check-series' => \&check_series,
	dist => \&make_dist,
	deb => \&make_deb,
	clean => \&clean_builds);

sub run_target ($name = '', @args)
{
	my $verb = $verbs{$name}
	  // fail("there is no target \"$name\"", 'See --help.');

	$verb->(@args);
	return 0;
}

1;
