@tool
extends MarginContainer
## The bottom panel: Explore, Tests and Train, or the set-up while there is no command to run.

enum TickMenuItem { RESULTS, LOOK_AGAIN, PYTORCH }

const TickExplorePage := preload("explore_page.gd")
const TickLevelOverlay := preload("level_overlay.gd")
const TickPage := preload("page.gd")
const TickPlaces := preload("places.gd")
const TickPrograms := preload("../setup/programs.gd")
const TickSetupPage := preload("../setup/setup_page.gd")
const TickTestsPage := preload("tests_page.gd")
const TickTrainPage := preload("train_page.gd")
const TickWidgets := preload("widgets.gd")
const _LEAST_HEIGHT := 280

var _setup := TickSetupPage.new()
var _tabs := TabContainer.new()
var _menu := PopupMenu.new()
var _pages: Array[TickPage] = []
var _command := ""
var _has_looked := false


func _init(overlay: TickLevelOverlay) -> void:
	name = "tickbridge"
	auto_translate_mode = AUTO_TRANSLATE_MODE_DISABLED  # or a node named "Play" would be
	custom_minimum_size.y = TickWidgets.scaled(_LEAST_HEIGHT)
	_pages.assign([TickExplorePage.new(overlay), TickTestsPage.new(), TickTrainPage.new()])
	for page: TickPage in _pages:
		_tabs.add_child(page)
	_menu.add_item("Open the Results Folder", TickMenuItem.RESULTS)
	_menu.add_item("Look for the Command Again", TickMenuItem.LOOK_AGAIN)
	_menu.add_item("Install PyTorch…", TickMenuItem.PYTORCH)
	_menu.set_item_tooltip(TickMenuItem.PYTORCH, "For cameras, grids, buffers and memory.")
	_menu.about_to_popup.connect(_update_menu)
	_menu.id_pressed.connect(_choose)
	for child: Node in [_setup, _tabs, _menu]:
		add_child(child)
	_tabs.set_popup(_menu)
	_tabs.hide()
	_tabs.tab_changed.connect(open_page.unbind(1))
	_setup.found.connect(_use)
	_setup.visibility_changed.connect(func() -> void: _tabs.visible = not _setup.visible)
	visibility_changed.connect(open_page, CONNECT_DEFERRED)


func show_page(page_name: String) -> void:
	_tabs.current_tab = _tabs.get_node(page_name).get_index()
	open_page()


## Brings the tab in view up to date. Nothing is started until somebody looks at the panel.
func open_page() -> void:
	if not is_visible_in_tree():
		return
	if not _has_looked:
		_has_looked = true
		_setup.look()
	elif not _setup.visible:
		_pages[_tabs.current_tab].open()


func _use(command: String) -> void:
	_command = command
	for page: TickPage in _pages:
		page.command = command
	_setup.hide()
	open_page()


func _update_menu() -> void:
	var is_busy := _pages.any(func(page: TickPage) -> bool: return page.is_busy())
	var is_own := _command.begins_with(TickPrograms.get_own_environment())
	_menu.set_item_disabled(TickMenuItem.LOOK_AGAIN, is_busy)
	_menu.set_item_tooltip(TickMenuItem.LOOK_AGAIN, "It is now " + _command)
	_menu.set_item_disabled(TickMenuItem.PYTORCH, is_busy or not is_own)


func _choose(item: int) -> void:
	match item:
		TickMenuItem.RESULTS:
			TickPlaces.make_results_folder()
			OS.shell_show_in_file_manager(TickPlaces.absolute(TickPlaces.RESULTS))
		TickMenuItem.LOOK_AGAIN:
			_setup.show()
			_setup.look()
		TickMenuItem.PYTORCH:
			_setup.offer_pytorch()
