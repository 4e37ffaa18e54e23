package Uncontended::Build::Targets;

# The work behind ./configure and the make targets that handle the stack.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Exporter 'import';
use File::Temp                ();
use Uncontended::Stack::Apply qw(apply_stack unapply_stack);
use Uncontended::Build::Tree;
use Uncontended::Build::Choices
  qw(choices configure_options parse_choices chosen_patches save_choices);
use Uncontended::Sys::Command qw(fail);
use Uncontended::Sys::Files   qw(read_if_there user_path);
use Uncontended::Build::Deps  qw(require_packages);
use Uncontended::Stack::Edit
  qw(edit_stack export_stack repin_stack has_unexported_work);
use Uncontended::Build::Install   qw(add_tools install_server);
use Uncontended::Build::Like      qw(options_like);
use Uncontended::Build::Toolchain qw(toolchain);
use Uncontended::Stack::Merge     qw(merged_patches);
use Uncontended::Build::Package   qw(make_deb make_dist);
use Uncontended::Build::Prefixes  qw(check_series);
use Uncontended::Stack::Project
  qw(builds_are_ours clean_builds other_release pin root);
use Uncontended::Stack::Tarball qw(tarball_release unpack_tarball);

our @EXPORT_OK = qw(run_target);

sub say_not_the_pin ($release)
{
	say "Note: PostgreSQL $release->{version} is not the pin, which is ",
	  pin()->{version},
	  '. Nobody has tested the patches on it; run "make check-world".';
	return;
}

# Returns the later release that a tarball holds, if it is not the pin.
sub accept_tarball ($file, @patches)
{
	my $release = tarball_release($file) // return;
	my $dir = File::Temp->newdir;

	unpack_tarball($file, "$dir");
	merged_patches("$dir", @patches);
	say_not_the_pin($release);
	say
	  "No pinned hash vouches for it. Check its SHA-256 yourself: $release->{sha256}";
	return $release;
}

sub configure (@args)
{
	my $choices = parse_choices(@args);
	my $options = $choices->{options};

	unshift @$options, options_like($_, @$options)
	  for delete $choices->{like} // ();
	require_packages('build', @$options);
	toolchain(map { /\ACC=(.*)/s } configure_options(@$options))
	  if $choices->{pgo};
	$choices->{release} = $_
	  for map { accept_tarball($_, chosen_patches($choices)) }
	  $choices->{tarball} // ();
	save_choices($choices);
	say "Ready. \"make\" builds; \"make install\" fills $choices->{prefix}.";
	return;
}

sub build ($name = '')
{
	fail("there is no build \"$name\"", 'See --help.')
	  if $name !~ /\A(?:stock|patched)(?:-plain|-pgo)?\z/;
	my $prefix = Uncontended::Build::Tree->named($name)->installed;

	say "Up to date: $prefix";
	say_not_the_pin($_) for other_release() // ();
	return if $name =~ /\Astock/;
	add_tools($prefix);
	say 'Note: edit/ has work that is not in this build; see "make export".'
	  if has_unexported_work();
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
	fail(
		'build/patched is from before --with-pgo',
		'Run "make" first, without sudo.')
	  if choices()->{pgo}
	  && (read_if_there("$built/share/optimisation") // '') !~ /guided/;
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
